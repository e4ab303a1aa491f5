import torch
from torch.nn.functional import silu

import tilesmith

gate, up, out = (torch.randn(1 << 22, device="cuda") for _ in range(3))
live = {"gate": gate, "up": up}
result = tilesmith.tune("swiglu.yaml", arguments=live, reference=lambda gate, up: silu(gate) * up)
print(result.best, result.time_us)

swiglu = result.winner.torch_op("example::swiglu")
model = torch.compile(lambda x: swiglu(out, 2 * x, up) or out + 1, fullgraph=True)
torch.testing.assert_close(model(gate), silu(2 * gate) * up + 1)

graph = torch.cuda.CUDAGraph()
with torch.cuda.graph(graph):
    result.winner(out, gate, up)
gate.normal_()
graph.replay()
torch.testing.assert_close(out, silu(gate) * up)
