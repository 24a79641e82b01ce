# A worker. docker-compose.yml runs Flower from this image too.
FROM python:3.11-slim

# The wheel of pygraphviz, which reads DOT, needs these libraries.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libexpat1 libglib2.0-0 libxext6 libxrender1 \
    && rm -r /var/lib/apt/lists/*
RUN --mount=target=/source pip install --no-cache-dir "/source[formats,s3]"

# Numba keeps code for each kind of CPU, so on another kind a worker compiles once more.
ENV NUMBA_CACHE_DIR=/var/cache/rwt/kernels RWT_CACHE_DIR=/var/cache/rwt/shards
RUN useradd --create-home --uid 10001 rwt \
    && install --directory --owner rwt "$NUMBA_CACHE_DIR" "$RWT_CACHE_DIR"
USER 10001
WORKDIR /home/rwt
RUN ["python", "-c", "from rwt_workers.kernels import load_kernels; load_kernels()"]

CMD ["rwt", "worker"]
