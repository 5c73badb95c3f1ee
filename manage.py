#!/usr/bin/env python
from tembory_admin.cli import main

if __name__ == "__main__":
    main()
