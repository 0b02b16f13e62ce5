# One run on Kubernetes, with the KubeRay operator. Build the image from rayproject/ray:2.61.0-py311,
# with heuray installed and your config and files in /home/ray/study. Use it for every pod:
# Ray needs the same Python, to the patch, on every node.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: heuray
spec:
  # With --resume, a second attempt goes on from what the first one stored.
  # --workers counts every pod's CPUs, so that the run waits for those that are still starting.
  entrypoint: >-
    heuray run /home/ray/study/config.toml --out s3://your-bucket/run-1 --resume --workers 34
  backoffLimit: 2
  shutdownAfterJobFinishes: true
  rayClusterSpec:
    rayVersion: 2.61.0
    authOptions:
      mode: token
    headGroupSpec:
      rayStartParams:
        num-cpus: "2"
      template:
        spec:
          containers:
            - name: head
              image: your-image
              resources:
                limits: {cpu: "4", memory: 12Gi}
    workerGroupSpecs:
      - groupName: rollouts
        replicas: 4
        minReplicas: 4
        maxReplicas: 4
        rayStartParams: {}
        template:
          spec:
            containers:
              - name: worker
                image: your-image
                resources:
                  limits: {cpu: "8", memory: 8Gi}
      # For a learner with device = "cuda", set the three counts to 1. The Kubernetes cluster
      # needs NVIDIA's device plugin, and KubeRay tells Ray of the GPU in the limits.
      - groupName: learners
        replicas: 0
        minReplicas: 0
        maxReplicas: 0
        rayStartParams: {}
        template:
          spec:
            tolerations:
              - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
            containers:
              - name: learner
                image: your-image
                resources:
                  limits: {cpu: "2", memory: 12Gi, nvidia.com/gpu: "1"}
