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
# There is no USER, because hosts mount volumes as root. Every command hands /data to this user and then becomes it.
# There is no VOLUME, because Railway refuses it. The server does not start until one is mounted at /data.
ENV PATH=/opt/tembory/bin:$PATH PYTHONUNBUFFERED=1 TEMBORY_DATA_DIR=/data TEMBORY_CONTAINER_USER=10001
WORKDIR /data
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=15s --start-period=300s CMD ["python", "-I", "-m", "tembory_admin.container"]
ENTRYPOINT ["tembory"]
CMD ["serve", "--host", "::"]
