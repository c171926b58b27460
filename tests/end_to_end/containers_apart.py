"""Starts the suites that need podman. They need the static build too, since berth is the init of its containers."""

import unittest

from apart import run_beside_nomad


class Containers(unittest.TestCase):
    def test_the_suite(self):
        run_beside_nomad(self, "container_suite")
