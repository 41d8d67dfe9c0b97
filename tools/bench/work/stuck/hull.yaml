apiVersion: hull/v1
name: stuck
version: 1.0.0
