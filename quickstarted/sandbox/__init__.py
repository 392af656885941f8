"""All that touches Docker: images, containers, the terminal and the gateway's client."""
