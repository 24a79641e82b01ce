# A worker. docker-compose.yml runs Flower from this image too.
FROM python:3.11-slim

RUN --mount=target=/source pip install --no-cache-dir "/source[s3]"

# Numba keeps code for each kind of CPU, so on another kind a worker compiles once more.
ENV NUMBA_CACHE_DIR=/var/cache/rwt/kernels RWT_CACHE_DIR=/var/cache/rwt/shards
RUN useradd --create-home --uid 10001 rwt \
    && install --directory --owner rwt "$NUMBA_CACHE_DIR" "$RWT_CACHE_DIR"
USER 10001
WORKDIR /home/rwt
RUN ["python", "-c", "from rwt_workers.kernels import load_kernels; load_kernels()"]

CMD ["rwt", "worker"]
