"""Makes result files in the formats that import reads."""

import json


def cache(entries, device="NVIDIA H100", kernel="blur", size=(512, 256), **head):
    """A Kernel Tuner cache of (configuration, other members) pairs, laid out as the tuner does."""
    head = {
        "device_name": device,
        "kernel_name": kernel,
        "problem_size": size,
        "tune_params_keys": list(entries[0][0]),
        **head,
    }
    lines = [
        f"{json.dumps(','.join(map(str, config.values())))}: {json.dumps({**config, **rest})}"
        for config, rest in entries
    ]
    return json.dumps(head)[:-1] + ', "cache": {\n' + ",\n".join(lines) + "}\n}"


def t4_result(config, time, invalidity="correct", unit=""):
    return {
        "configuration": config,
        "times": {},
        "invalidity": invalidity,
        "correctness": int(invalidity == "correct"),
        "measurements": [{"name": "time", "value": time, "unit": unit}],
    }


def t4(results, unit="miliseconds"):
    return json.dumps({"results": results, "metadata": {"timeunit": unit}}, indent=1)


def ktt_result(config, duration, status="Ok", **members):
    return {
        "Configuration": [{"Name": name, "Value": value} for name, value in config.items()],
        "KernelName": "blur",
        "Status": status,
        "TotalDuration": duration,
        **members,
    }


def ktt(results, unit="Microseconds"):
    metadata = {"Device": "NVIDIA GeForce RTX 3090", "TimeUnit": unit}
    return json.dumps({"Metadata": metadata, "Results": results}, indent=2)


def trial(config, time_us, device="NVIDIA H100", arch="sm_90", **fields):
    """A trial of our own format. A word for the time is its status."""
    outcome = {"status": time_us} if isinstance(time_us, str) else {"time_us": time_us}
    return {
        "config": config,
        "status": "ok",
        "kernel": "blur",
        "shape": {"n": 64},
        "device": device,
        "arch": arch,
        "method": "cold/1",
        **outcome,
        **fields,
    }


def native(trials):
    return json.dumps({"format": "tilesmith", "version": 1, "trials": list(trials)})


def store(tilesmith, trials, *options):
    return tilesmith.rows("import", tilesmith.write("trials.json", native(trials)), *options)


HOSTILE_NAMES = ["<script>alert(1)</script>", "=1+1", "'; DROP TABLE trial; --", 'a,"b"|`c` $(d)']
