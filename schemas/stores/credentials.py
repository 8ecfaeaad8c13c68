"""The AWS environment variables that the driver passes to its workers. They are not stored."""

import os
import re

# Profiles and files are left out, since they mean nothing on another node.
_NAMES = "ACCESS_KEY_ID|SECRET_ACCESS_KEY|SESSION_TOKEN|ENDPOINT_URL(_S3)?|(DEFAULT_)?REGION"


def aws_environment() -> dict[str, str]:
    return {key: value for key, value in os.environ.items() if re.fullmatch(f"AWS_({_NAMES})", key)}
