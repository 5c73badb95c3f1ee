"""PDF, DOCX and XLSX files, as parts of text and tables. Each library is imported only when its file comes."""
