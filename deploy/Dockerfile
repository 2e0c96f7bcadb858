# An image for a worker. Build it from the top of a checkout of the version that you run:
#
#   GOOS=linux make build && docker build -f deploy/Dockerfile -t lanehand-worker bin
#
# Set GOARCH too if the worker has another processor than you. Add what your project's tests need.
FROM node:22-bookworm-slim

RUN apt-get update \
	&& apt-get install -y --no-install-recommends bubblewrap ca-certificates git git-lfs ripgrep \
	&& rm -rf /var/lib/apt/lists/*

ARG AGENT=@agentclientprotocol/claude-agent-acp@0.117.1
RUN npm install --global "$AGENT"

COPY lanehand /usr/local/bin/lanehand

USER 1000
ENV HOME=/home/node
WORKDIR /home/node
CMD ["sleep", "infinity"]
