# One image for every command: docker run IMAGE serve mapper --broker HOST:PORT

FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY schemas schemas
COPY services services
COPY tamis tamis
RUN python -m venv /opt/tamis && /opt/tamis/bin/pip install --no-cache-dir .

FROM python:3.11-slim
RUN useradd --create-home --uid 10001 tamis && install -d -o tamis /var/lib/tamis
COPY --from=build /opt/tamis /opt/tamis
# The machine code is for any processor of the image's architecture, so that it holds wherever the image runs.
ENV PATH=/opt/tamis/bin:$PATH PYTHONUNBUFFERED=1 NUMBA_CACHE_DIR=/home/tamis/.cache/numba NUMBA_CPU_NAME=generic
# A number, because Kubernetes cannot tell from a name that the user is not root.
USER 10001
WORKDIR /home/tamis
RUN tamis generate records --size 4000 -o /tmp/records.csv && tamis clean /tmp/records.csv -o /tmp/records \
    && tamis generate points --size 4000 -o /tmp/points.csv \
    && tamis clean /tmp/points.csv -o /tmp/points --point x,y && rm -r /tmp/records* /tmp/points*
ENTRYPOINT ["tamis"]
CMD ["--help"]
