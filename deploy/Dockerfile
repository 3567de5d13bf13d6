# From the project's root: docker build -f deploy/Dockerfile -t streamclust .
# The full image has the compiler that pycld2 needs on ARM.
FROM python:3.13 AS build
WORKDIR /src
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY streamclust streamclust
RUN python -m venv /opt/streamclust && /opt/streamclust/bin/pip install --no-cache-dir -c constraints.txt .

FROM python:3.13-slim
COPY --from=build /opt/streamclust /opt/streamclust
COPY streamclust/service/demo/sample.jsonl /opt/streamclust/
RUN useradd --uid 10001 streamclust && install -d -o streamclust /var/cache/streamclust
USER 10001
ENV PATH=/opt/streamclust/bin:$PATH \
    NUMBA_CACHE_DIR=/var/cache/streamclust \
    STREAMCLUST_LISTEN=0.0.0.0:8080
# Compiles the engine now. A container on another kind of processor compiles it again.
RUN streamclust cluster /opt/streamclust/sample.jsonl --query Barsukbank
EXPOSE 8080
HEALTHCHECK --start-period=2m CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/healthz')"]
ENTRYPOINT ["streamclust"]
CMD ["run"]
