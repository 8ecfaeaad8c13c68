"""Fine-tunes the starter on the Brier score, in a loop of its own, and plays the result.

python own_loss.py GAMES STEPS PAIRS
"""

import sys

import torch

import rackmill

games, steps, pairs = map(int, sys.argv[1:4])
rackmill.generate("games", games, seed=1, local=True)

net = rackmill.load_net("starter")
optimizer = torch.optim.AdamW(net.parameters(), lr=1e-5)
for batch in rackmill.Stream("games", batch_size=16, end_step=steps, native=True):
    results = (batch.final_spread.sign() + 1) / 2
    loss = (net(batch.summaries)["win"].sigmoid() - results).square().mean()
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()

rackmill.save_net(net, "brier.rmnet", lexicon="games")
print(rackmill.match("net:brier.rmnet", "net:starter", pairs, local=True))
