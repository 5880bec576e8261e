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
ENV PATH=/opt/tamis/bin:$PATH PYTHONUNBUFFERED=1 NUMBA_CACHE_DIR=/home/tamis/.cache/numba
USER tamis
WORKDIR /home/tamis
ENTRYPOINT ["tamis"]
CMD ["--help"]
