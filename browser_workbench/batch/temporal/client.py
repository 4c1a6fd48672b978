"""Connecting to Temporal."""

import asyncio

from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice.v1 import DescribeTaskQueueRequest
from temporalio.client import Client
from temporalio.contrib.pydantic import pydantic_data_converter
from temporalio.envconfig import ClientConfig

from ...protocol.environment import Environment
from ...protocol.tasks import Cluster
from ...util.errors import UsageError
from ...util.text import one_line

DEFAULT_ADDRESS = "localhost:7233"
CONNECT_WITHIN_S = 30


async def connect(cluster: Cluster, environment: Environment) -> Client:
    """TLS and the API key are set as for Temporal's own tools: by TEMPORAL_* variables or its profiles."""
    address = cluster.address or "its configured address"
    try:
        config = ClientConfig.load_client_connect_config(override_env_vars=environment.variables)
        address = config["target_host"] = cluster.address or config.get("target_host") or DEFAULT_ADDRESS
        config["namespace"] = cluster.namespace or config.get("namespace") or "default"
        async with asyncio.timeout(CONNECT_WITHIN_S):
            client = await Client.connect(**config, data_converter=pydantic_data_converter)
            await client.count_workflows("WorkflowId = 'none'")  # proves the namespace and the key
    except Exception as error:  # the native client raises bare RuntimeError and ValueError
        raise UsageError(
            f"Cannot use Temporal at {address}: {one_line(str(error) or 'no answer', 300)}. Start it, or check "
            "--temporal-address, --temporal-namespace, TEMPORAL_API_KEY and the TEMPORAL_TLS variables."
        ) from None
    return client


async def is_served(client: Client, queue: str) -> bool:
    """Temporal remembers a worker for some minutes after it has gone."""
    request = DescribeTaskQueueRequest(namespace=client.namespace, task_queue=TaskQueue(name=queue))
    return bool((await client.workflow_service.describe_task_queue(request)).pollers)
