"""The gateway and the relay. They run in the gateway image; the policy also runs anywhere."""
