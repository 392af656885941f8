"""Install Node under /opt/node. From 22.21 on, its fetch follows the proxy variables."""

import asyncio

import rattler


async def install() -> None:
    system = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], ["nodejs >=22.21,<23"], virtual_packages=system)
    await rattler.install(records, "/opt/node", show_progress=False)


asyncio.run(install())
