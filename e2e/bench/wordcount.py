"""Word count for Hadoop Streaming. Its argument is "map" or "reduce"."""

import itertools
import sys
from collections.abc import Iterable, Iterator


def words(lines: Iterable[bytes]) -> Iterator[bytes]:
    for line in lines:
        for word in line.split():
            yield word + b"\t1\n"


def totals(lines: Iterable[bytes]) -> Iterator[bytes]:
    pairs = (line.split(b"\t") for line in lines)
    for word, group in itertools.groupby(pairs, lambda pair: pair[0]):
        yield b"%s\t%d\n" % (word, sum(int(pair[1]) for pair in group))


if __name__ == "__main__":
    step = words if sys.argv[1] == "map" else totals
    sys.stdout.buffer.writelines(step(sys.stdin.buffer))
