# One managed group with all that is its own, laid out and set up as terraform-aws-eks does it for EFA.

terraform {
  required_providers {
    aws = { source = "registry.terraform.io/hashicorp/aws" }
  }
}

variable "name" {}
variable "cluster" {}
variable "subnet" {}
variable "security_group" {}

resource "aws_iam_role" "this" {
  name_prefix = "${var.name}-"

  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Principal = { Service = "ec2.amazonaws.com" }, Action = "sts:AssumeRole" }]
  })
}

resource "aws_iam_role_policy_attachment" "this" {
  for_each   = toset(["AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryReadOnly", "AmazonEKS_CNI_Policy"])
  role       = aws_iam_role.this.name
  policy_arn = "arn:aws:iam::aws:policy/${each.key}"
}

resource "aws_placement_group" "this" {
  count    = 1
  name     = "${var.cluster}-${var.name}"
  strategy = "cluster"
}

resource "aws_launch_template" "this" {
  count                  = 1
  name_prefix            = "${var.name}-"
  update_default_version = true

  placement {
    group_name = aws_placement_group.this[0].name
  }

  metadata_options {
    http_endpoint               = "enabled"
    http_tokens                 = "required"
    http_put_response_hop_limit = 1
  }

  dynamic "network_interfaces" {
    for_each = range(4)

    content {
      associate_public_ip_address = false
      delete_on_termination       = true
      network_card_index          = network_interfaces.value
      device_index                = network_interfaces.value == 0 ? 0 : 1
      interface_type              = network_interfaces.value == 0 ? "efa" : "efa-only"
      security_groups             = [var.security_group]
    }
  }

  dynamic "tag_specifications" {
    for_each = ["instance", "volume", "network-interface"]

    content {
      resource_type = tag_specifications.value
      tags          = { Name = var.name }
    }
  }
}

resource "aws_eks_node_group" "this" {
  count                  = 1
  cluster_name           = var.cluster
  node_group_name_prefix = "${var.name}-"
  node_role_arn          = aws_iam_role.this.arn
  subnet_ids             = [var.subnet]
  instance_types         = ["p4d.24xlarge"]
  ami_type               = "AL2023_x86_64_NVIDIA"
  tags                   = { Name = var.name }

  launch_template {
    id      = aws_launch_template.this[0].id
    version = aws_launch_template.this[0].default_version
  }

  scaling_config {
    min_size     = 1
    desired_size = 2
    max_size     = 3
  }

  update_config {
    max_unavailable_percentage = 33
  }

  depends_on = [aws_iam_role_policy_attachment.this]
}
