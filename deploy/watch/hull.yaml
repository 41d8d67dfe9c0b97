apiVersion: hull/v1
name: hull-watch
version: 0.1.0
description: Reports drift as it happens, with only the rights to read
