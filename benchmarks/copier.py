"""The stream's peer: a plain Faust agent that only copies messages. Arguments: BROKER SOURCE TARGET FOLDER."""

import sys

import faust


def main(broker: str, source: str, target: str, folder: str) -> None:
    app = faust.App(f"{source}.copier", broker=f"kafka://{broker}", web_enabled=False, datadir=folder)
    copies = app.topic(target)

    @app.agent(app.topic(source))
    async def copy(stream):
        async for key, value in stream.items():
            await copies.send(key=key, value=value)

    faust.Worker(app, loglevel="error", quiet=True).execute_from_commandline()


if __name__ == "__main__":
    main(*sys.argv[1:])
