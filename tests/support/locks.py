"""Locks as a neighbour or a frozen process would hold them."""

import fcntl
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

import psycopg


@contextmanager
def sqlite_held(file):
    with closing(sqlite3.connect(file, timeout=30)) as writer:
        writer.execute("BEGIN IMMEDIATE")
        yield


@contextmanager
def lock_file_held(file):
    with Path(f"{file}-lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@contextmanager
def postgresql_held(url, statement, *parameters):
    with psycopg.connect(url) as connection:
        connection.execute(statement, parameters or None)
        yield


def company_held(url, vat_number):
    return postgresql_held(
        url, "SELECT FROM companies WHERE vat_number = %s FOR UPDATE", vat_number
    )


def tables_held(url):
    return postgresql_held(url, "LOCK TABLE companies, invoices, receipts IN EXCLUSIVE MODE")
