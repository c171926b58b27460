"""Starts nomad_suite.py."""

import unittest

from apart import run_beside_nomad


class Nomad(unittest.TestCase):
    def test_the_suite(self):
        run_beside_nomad(self, "nomad_suite")
