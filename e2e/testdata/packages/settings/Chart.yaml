apiVersion: v2
name: settings
version: 1.0.0
description: Workloads that each read a setting in another way, and that no change of it rolls
