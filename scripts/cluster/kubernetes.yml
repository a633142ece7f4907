# Probes a planned run as an Indexed Job. The claim `census` must be ReadWriteMany, and hold census.toml and the
# planned folder `run`, but not your signing key. The image needs only mcp-census on its PATH.
#
#   job=$(kubectl create -f kubernetes.yml -o name)
#   kubectl wait --for=condition=complete --timeout=24h "$job"
#   mcp-census merge run run/shards/*        # wherever the claim is mounted
#
# For the next census, move `run` aside, shards and all, plan a new one, and create the Job again.
# For another number of shards, change all three fours.
apiVersion: batch/v1
kind: Job
metadata:
  # A Job that has finished keeps its name, and never runs again.
  generateName: census-probe-
spec:
  ttlSecondsAfterFinished: 604800
  completionMode: Indexed
  completions: 4
  parallelism: 4
  # A new pod goes on from where its shard stopped.
  backoffLimitPerIndex: 3
  # A network file system may not carry the lock on a run folder, so the old pod must have ended first.
  podReplacementPolicy: Failed
  podFailurePolicy:
    rules:
      - action: Ignore
        onPodConditions:
          - type: DisruptionTarget
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10000
        fsGroup: 10000
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: probe
          image: mcp-census:0.1.0
          workingDir: /census
          command: ["mcp-census", "probe", "run/shards/$(JOB_COMPLETION_INDEX)"]
          args: ["--plan-from", "run", "--shard", "$(JOB_COMPLETION_INDEX)/4"]
          resources:
            requests:
              cpu: "1"
              memory: 1Gi
            limits:
              memory: 2Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: ["ALL"]
          volumeMounts:
            - name: census
              mountPath: /census
            - name: tmp
              mountPath: /tmp
      volumes:
        - name: census
          persistentVolumeClaim:
            claimName: census
        - name: tmp
          emptyDir: {}
