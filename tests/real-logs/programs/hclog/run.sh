# Round 5, Go: hclog, the logger of Terraform, Vault and Consul.
source tests/real-logs/programs/lib.sh
go_build golang-github-hashicorp-go-hclog-dev
crashes ./shop
expect app.log 4 6 stamps
