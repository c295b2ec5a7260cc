FROM python:3.13-slim

RUN pip install --no-cache-dir uv==0.14.0
COPY . /src
# Run from /src, uv reads the date in pyproject.toml that pins every dependency.
RUN cd /src && uv pip install --system --no-cache . && rm -rf /src

RUN useradd --create-home --uid 1000 asprl && install -d -o asprl /work && install -d -m 1777 /state
USER asprl
WORKDIR /work
# Compose may run this as a user without a home folder.
ENV MPLCONFIGDIR=/tmp/matplotlib
ENTRYPOINT ["asprl"]
CMD ["--help"]
