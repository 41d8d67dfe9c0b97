apiVersion: v2
name: admin
description: A console whose second version moves the key of its Service's type
version: 1.0.0
