apiVersion: v2
name: provider-local
version: 1.0.0
