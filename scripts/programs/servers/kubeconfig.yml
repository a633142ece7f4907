# kubernetes-mcp-server needs a cluster to name, but none to list its tools. Nothing listens at this address.
apiVersion: v1
kind: Config
current-context: absent
contexts:
  - name: absent
    context:
      cluster: absent
clusters:
  - name: absent
    cluster:
      server: http://127.0.0.1:8100
