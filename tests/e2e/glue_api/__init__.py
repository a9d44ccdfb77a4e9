"""The catalog half of the AWS Glue API, through boto3 and PyIceberg.

Every test works in databases of its own, so the server need not be empty. A docstring names the source of the expected
values: "Model" is Glue's service model with its documentation, "Guide" the Glue developer guide, "Protocol" the AWS
JSON 1.1 specification. What these leave open is not checked: message texts, the order of lists, the first version
number, and whether an empty list is sent or left out.
"""

import pytest

pytest.register_assert_rewrite("glue_api.steps")
