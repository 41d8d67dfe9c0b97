apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
volumePluginDir: /run/volume-plugins

# The kubelet may change neither kernel settings nor cgroups, so it enforces no limits.
featureGates: {KubeletInUserNamespace: true}
cgroupsPerQOS: false
enforceNodeAllocatable: []
makeIPTablesUtilChains: false

# The state of the machine must not evict a Pod, or delete an image that could not be pulled again.
failSwapOn: false
localStorageCapacityIsolation: false
evictionHard: {memory.available: 1Mi}
imageGCHighThresholdPercent: 100

# Tests leave their Pods running.
maxPods: 500

# Nothing answers at this address, but without one every Pod would get a warning.
clusterDNS: [10.96.0.10]
resolvConf: ""

# Only the sandbox's own network reaches the kubelet.
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
