# The logs plugin against a real etcd and kube-apiserver. A stand-in serves the kubelet's log endpoint.
source .ci/lib.sh

apt_install openssl tmux
conda_install kubernetes kubernetes-server=1.34 kubernetes-client etcd
ignored_tests kubernetes_cluster::
