#!/bin/bash
# A Kubernetes node with its control plane, as root of a user namespace with no way out.
# It has no cgroups, Services or cluster DNS.
set -eu
export PATH=/kube/bin:$PATH
address=10.250.0.1
cd /var/lib/engine
mount -t tmpfs none /run
mkdir -p kubelet /var/lib/kubelet /etc/cni/net.d
mkdir -m 777 results
mount --bind kubelet /var/lib/kubelet
mount --make-rshared /
hostname node
ip link set lo up
ip link add node0 type bridge
ip address add $address/24 dev node0
ip link set node0 up

cat >/etc/cni/net.d/pods.conflist <<END
{"cniVersion": "1.0.0", "name": "pods", "plugins": [
  {"type": "bridge", "isGateway": true, "ipam": {"type": "host-local", "subnet": "10.244.0.0/24"}}]}
END
cat >containerd.toml <<END
version = 2
root = "$PWD/containerd"
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "quickstarted-trial:pause"
cni = {bin_dir = "/usr/lib/cni"}
disable_apparmor = true
disable_cgroup = true
disable_hugetlb_controller = true
restrict_oom_score_adj = true
END
cat >kubelet.yaml <<END
apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
featureGates: {KubeletInUserNamespace: true}
authentication: {anonymous: {enabled: true}, webhook: {enabled: false}}
authorization: {mode: AlwaysAllow}
cgroupsPerQOS: false
enforceNodeAllocatable: []
evictionHard: {nodefs.available: 0%}
failSwapOn: false
imageGCHighThresholdPercent: 100
localStorageCapacityIsolation: false
makeIPTablesUtilChains: false
resolvConf: ""
END
token=$(openssl rand -hex 16)
echo "$token,admin,admin,system:masters" >tokens.csv
openssl genrsa -out accounts.key 2048
kubectl config set-cluster trial --server https://127.0.0.1:6443 --insecure-skip-tls-verify
kubectl config set-credentials admin --token "$token"
kubectl config set-context trial --cluster trial --user admin --namespace quickstarted
kubectl config use-context trial

containerd --config containerd.toml &>containerd.log &
etcd --data-dir /run/etcd &>etcd.log &
kube-apiserver --etcd-servers http://127.0.0.1:2379 --advertise-address $address --cert-dir certs \
    --allow-privileged --token-auth-file tokens.csv --service-cluster-ip-range 10.96.0.0/24 \
    --service-account-issuer trial --service-account-key-file accounts.key \
    --service-account-signing-key-file accounts.key --kubelet-preferred-address-types InternalIP \
    &>apiserver.log &
until ctr version &>/dev/null; do sleep 0.5; done
ctr --namespace k8s.io images import /files/pods.tar
until kubectl get --raw /readyz &>/dev/null; do sleep 0.5; done
kube-controller-manager --kubeconfig .kube/config --leader-elect=false \
    --service-account-private-key-file accounts.key &>controller.log &
kube-scheduler --kubeconfig .kube/config --leader-elect=false &>scheduler.log &
kubelet --kubeconfig .kube/config --config kubelet.yaml --node-ip $address &>kubelet.log &
kubectl wait --for create node/node --timeout 300s
kubectl wait --for condition=Ready node/node --timeout 300s
touch ready
wait -n
