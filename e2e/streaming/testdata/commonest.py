"""Finds the commonest word, in two steps."""

import os

from mrjob.job import MRJob
from mrjob.step import MRStep


class Commonest(MRJob):
    def steps(self):
        return [MRStep(mapper=self.split, combiner=self.add, reducer=self.gather), MRStep(reducer=self.choose)]

    def split(self, _, line):
        for word in line.split():
            if word == os.environ.get("FORBIDDEN"):
                raise ValueError(word + " is forbidden")
            self.increment_counter("text", "words seen")
            yield word, 1

    def add(self, word, counts):
        yield word, sum(counts)

    def gather(self, word, counts):
        yield None, (sum(counts), word)

    def choose(self, _, pairs):
        yield max(pairs)


if __name__ == "__main__":
    Commonest.run()
