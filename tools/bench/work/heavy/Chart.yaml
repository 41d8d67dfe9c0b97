apiVersion: v2
name: heavy
version: 1.0.0
appVersion: 2.4.1
