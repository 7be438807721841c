apiVersion: v2
name: shoot-access
description: Gives a ServiceAccount a role in the cluster that receives this chart.
version: 1.0.0
