apiVersion: hull/v1
name: NAME
version: 0.1.0
appVersion: "1.28"
description: A web server
