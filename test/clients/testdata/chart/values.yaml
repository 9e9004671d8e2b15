# image is a busybox. With these defaults the app is sound, and each of them can break one object.
image: ""
web: {script: "true"}
db: {image: ""}
agent: {secret: keys}
migrate: {script: "true"}
service: {selects: web}
