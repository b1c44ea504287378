"""What a pytest suite needs to test an API through Assay: fixtures, safety rules and clean-up."""

from assay.testing import expect
from assay.testing.operations import each_operation
from assay.testing.suite import Suite, secret

__all__ = ["Suite", "each_operation", "expect", "secret"]
