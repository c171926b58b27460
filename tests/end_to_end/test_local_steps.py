"""Steps, and what a job can ask for, under the local executor."""

import job_rules
import step_rules
from harness import require_root


class Locally(step_rules.StepRules, job_rules.JobRules):
    def setUp(self):
        require_root(self)
        super().setUp()
        self.add_nodes()
        self.set_up_site()
