"""Rows a second from Parquet to packed batch, for each second of CPU, and the memory that takes."""

import resource
import time

import click

import rackmill


@click.command(help=__doc__)
@click.argument("dataset")
@click.option("--batch-size", default=2048)
@click.option("--rows", default=500_000)
@click.option("--threads", default=1)
def main(dataset: str, batch_size: int, rows: int, threads: int) -> None:
    steps = rows // batch_size
    stream = rackmill.Stream(dataset, batch_size=batch_size, end_step=steps, threads=threads)
    rackmill.Stream(dataset, batch_size=batch_size).held_out(1)  # builds the tables, if need be
    wall, cpu = time.perf_counter(), time.process_time()
    seen = sum(len(batch) for batch in stream)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    click.echo(
        f"{seen / cpu:,.0f} rows a CPU-second, {seen / wall:,.0f} rows/s, peak {peak:,.0f} MB"
    )


if __name__ == "__main__":
    main()
