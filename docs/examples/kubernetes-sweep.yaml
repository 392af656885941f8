# One sweep on four pods, merged into one report and one verdict. See ../kubernetes.md.
apiVersion: v1
kind: Namespace
metadata:
  name: quickstarted
  labels:
    pod-security.kubernetes.io/enforce: privileged # for the Docker sidecar
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: results
  namespace: quickstarted
spec:
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 5Gi
---
apiVersion: batch/v1
kind: Job
metadata:
  name: sweep
  namespace: quickstarted
spec:
  completionMode: Indexed
  completions: 4 # the same as --shards below
  parallelism: 4
  backoffLimitPerIndex: 3
  podFailurePolicy:
    rules:
      - action: Ignore # an eviction uses up no retry
        onPodConditions:
          - type: DisruptionTarget
      - action: FailJob # a verdict or bad usage, which a retry would not change
        onExitCodes: {containerName: qs, operator: In, values: [1, 2, 3]}
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        fsGroup: 1000
        fsGroupChangePolicy: OnRootMismatch
      containers:
        - name: qs
          image: REGISTRY/PROJECT-quickstarts:COMMIT # qs and your project
          command:
            - qs-shard
            - --index=$(JOB_COMPLETION_INDEX)
            - --shards=4 # the same as completions above
            - --out=/results/$(JOB_UID)
            - --
          args: [tasks/, --repeat=20, --workers=2] # of qs run
          env:
            - name: DOCKER_HOST
              value: unix:///run/engine/docker.sock
            - name: JOB_UID # a new Job never resumes the results of an old one
              valueFrom:
                fieldRef:
                  fieldPath: metadata.labels['batch.kubernetes.io/controller-uid']
          envFrom:
            - secretRef: {name: model-keys, optional: true}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
          securityContext:
            runAsNonRoot: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: socket, mountPath: /run/engine}
            - {name: results, mountPath: /results}
      initContainers:
        - name: docker
          image: docker:dind
          restartPolicy: Always # a sidecar: it starts before qs and stops after it
          args: [dockerd, --host=unix:///run/engine/docker.sock, --group=1000]
          startupProbe:
            exec:
              command: [docker, --host=unix:///run/engine/docker.sock, version]
            periodSeconds: 2
            timeoutSeconds: 10
            failureThreshold: 150
          resources:
            requests: {cpu: "2", memory: 4Gi} # the sandboxes run in here
          securityContext:
            privileged: true
          volumeMounts:
            - {name: socket, mountPath: /run/engine}
            - {name: images, mountPath: /var/lib/docker}
      volumes:
        - {name: socket, emptyDir: {}}
        - {name: images, emptyDir: {}}
        - {name: results, persistentVolumeClaim: {claimName: results}}
