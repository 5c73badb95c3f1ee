FROM python:3.12-slim AS build
WORKDIR /source
RUN python -m venv /opt/tembory
COPY requirements/run.txt requirements/
RUN /opt/tembory/bin/pip install --no-cache-dir --no-deps --requirement requirements/run.txt
COPY . .
RUN /opt/tembory/bin/pip install --no-cache-dir --no-deps .

FROM python:3.12-slim
RUN useradd --uid 10001 --no-create-home tembory && install -d -o tembory -g tembory -m 700 /data
COPY --from=build /opt/tembory /opt/tembory
ENV PATH=/opt/tembory/bin:$PATH TEMBORY_DATA_DIR=/data PYTHONUNBUFFERED=1
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=8s --start-period=60s \
  CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000, timeout=6); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["tembory"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]
