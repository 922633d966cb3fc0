# From the top of the checkout: docker build -f deploy/docker/Dockerfile -t varco .
FROM python:3.11-slim-bookworm

WORKDIR /opt/varco
COPY requirements.txt ./
RUN pip install --no-cache-dir --requirement requirements.txt
COPY . .
RUN pip install --no-cache-dir --no-deps . \
    && useradd --uid 10001 --home-dir /var/lib/varco varco \
    && install --directory --owner varco --mode 0700 /var/lib/varco

USER varco
# varco.toml, varco.secret and the certificates live here, and so does a SQLite database.
# Varco writes varco.withdrawals beside varco.secret, so keep that in this writable folder.
WORKDIR /var/lib/varco
VOLUME /var/lib/varco
ENV VARCO_BIND=0.0.0.0:8000
EXPOSE 8000
HEALTHCHECK CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/readyz')"]
ENTRYPOINT ["varco"]
CMD ["serve"]
