"""A program that takes webhooks at /NUMBER, and tells at / how many each number has had."""

import asyncio
import sys
from collections import Counter

import uvloop
from aiohttp import web


def _receive(port, hanging):
    taken = Counter()

    async def take(request):
        number = int(request.match_info["number"])
        await request.read()
        if number < hanging:
            await asyncio.Event().wait()
        taken[number] += 1
        return web.Response(status=204)

    async def tell(_):
        return web.json_response(list(taken.items()))

    app = web.Application()
    app.add_routes([web.post("/{number}", take), web.get("/", tell)])
    web.run_app(
        app,
        host="127.0.0.1",
        port=port,
        backlog=1024,
        access_log=None,
        print=None,
        handler_cancellation=True,
        shutdown_timeout=0.1,
        loop=uvloop.new_event_loop(),
    )


if __name__ == "__main__":
    _receive(*map(int, sys.argv[1:]))
