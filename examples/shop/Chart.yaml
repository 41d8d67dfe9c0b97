apiVersion: v2
name: shop
version: 1.0.0
description: A small Helm chart, for trying hull on a release that Helm installed
