FROM python:3.15-slim

# PyTorch's CPU build. For workers with a GPU, give https://pypi.org/simple.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
COPY constraints.txt /source/
RUN pip install --no-cache-dir --no-deps --index-url "$TORCH_INDEX" -r /source/constraints.txt
COPY . /source
RUN pip install --no-cache-dir -c /source/constraints.txt "/source[agency,codecs]" \
 && useradd --create-home homehum \
 && install -d -o homehum -m 700 /data /secrets

USER homehum
# The codec and the compiled sampler are kept with the data, so that a new container starts quickly.
ENV HOMEHUM_DATA=/data HF_HOME=/data/cache/hub NUMBA_CACHE_DIR=/data/cache/numba
EXPOSE 8000
CMD ["homehum", "serve", "--host", "0.0.0.0", "--port", "8000"]
