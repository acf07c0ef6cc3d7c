"""The accelerators: the same answers, sooner.

Everything outside this folder defines what is right, and runs without it. An accelerator gives the definition's answer
or declines, and owns no rule and no message. Each is imported only where `core.switch.repays` says that it is worth it.
"""
