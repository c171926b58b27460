"""The dashboard's map of the nodes."""

from api_harness import ApiCase
from browser import MARKUP, BrowserCase, Keys
from sites import apply


def host(name, rack, block="b1", **spec):
    metadata = {"name": name, "labels": {"pool": "gpu", "dc/block": block, "dc/rack": rack}}
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": metadata,
        "spec": spec,
        "status": {"allocatable": {"cpu": 2}},
    }


class Map(ApiCase, BrowserCase):
    def conditions(self):
        script = "return [...document.querySelectorAll('.node')].map(each => [each.ariaLabel, each.dataset.condition])"
        return {name: condition for name, condition in self.browser.execute_script(script) if condition != "idle"}

    def test_only_the_nodes_that_a_gang_is_on_are_lit(self):
        def live_nodes():
            return [node for node, in self.sql("SELECT node FROM audit_pods WHERE ended_at IS NULL ORDER BY 1")]

        self.listen()
        self.submit("gang", "sleep 600", "--queue", "vision", "--pods", 2, "--gpus", 2, "--require", "block")
        self.sign_in(self.admin, "/nodes")
        self.click(".choices button", "gang")
        before = live_nodes()
        self.comes_to(lambda: self.texts(".node.lit"), before)
        self.berth("drain", before[0])
        after = self.until(lambda: (now := live_nodes()) and len(now) == 2 and before[0] not in now and now)
        self.assertEqual(self.sql("SELECT DISTINCT attempt FROM audit_pods"), [(1,)])
        self.comes_to(lambda: self.texts(".node.lit"), after)

        self.berth("cancel", "gang")
        self.shows(".caption", "gang is on no node")
        self.assertEqual(self.texts(".node.lit"), [])
        self.berth("wait", "gang", status=130)
        self.berth("prune", "--older-than", "0s")
        self.berth("cordon", "h8")
        self.comes_to(self.conditions, {before[0]: "drained", "h8": "cordoned"})
        self.shows("#link", "live")

    def test_each_node_says_what_it_is_and_why(self):
        self.listen("--executor", "none")
        apply(self, host("c1", "r9"), host("c2", "r9", taints=[{"key": "ecc", "value": "bad", "effect": "NoSchedule"}]))
        self.berth("submit", "--queue", "vision", "--cpu", 2, "--node", "c1", "true")
        self.berth("cordon", "h1", "--reason", MARKUP)
        self.berth("drain", "h2", "--reason", "fan")
        self.berth("reserve", "class", "--nodes", "h3", "--for", "1h")
        self.sign_in(self.admin, "/nodes")
        closed = {"c2": "tainted", "h1": "cordoned", "h2": "drained", "h3": "set aside"}
        self.comes_to(self.conditions, {"c1": "full", **closed})
        self.assertEqual([row[2] for row in self.rows("Not open")], ["ecc=bad:NoSchedule", MARKUP, "fan", "class"])
        self.point_at(self.find(".node", "h2"))
        self.shows(".tip", "h2drained: fangpu 0 of 2")
        self.picture("closed-nodes")
        self.choose("Resource", "gpu")
        self.comes_to(self.conditions, {"c1": "without it", **closed})

    def test_two_thousand_nodes_are_searched_counted_and_walked(self):
        def place():
            box = self.find(".node.current").rect
            return box["x"], box["y"]

        self.listen("--executor", "none")
        apply(self, *(host(f"n{n}", f"rack{n // 40}", f"hall{n // 1000}") for n in range(1992)))
        self.berth("cordon", "n7", "n1500")
        self.sign_in(self.admin, "/nodes")
        self.shows(".caption", "2,000 nodes1,998 idle")
        self.type_into("Find a node", "N150")
        self.shows(".caption", "11 of 2,000 nodes")
        self.picture("many-nodes")
        self.click(".chip", "2 cordoned")
        self.comes_to(lambda: self.texts(".caption > span"), ["1 of 2,000 nodes"])
        self.assertEqual(len(self.texts(".node:not(.unwanted)")), 1)

        self.click(".node[aria-label=n1]")
        self.shows(".tip", "n1cpu 0 of 2")
        x, y = place()
        self.press(Keys.ARROW_DOWN)
        self.assertEqual(place(), (x, y + 9))
        self.press(Keys.ARROW_RIGHT, Keys.ARROW_UP)
        self.assertEqual(place(), (x + 9, y))
        self.press(Keys.ARROW_LEFT)
        self.assertEqual(place(), (x, y))
