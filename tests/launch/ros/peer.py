"""A real ROS 2 node that plays the camera and the rest of the robot, with ROS's own classes.

It runs in ROS's Python. Orders come as JSON lines on standard input, and news leaves the same way.
"""

import array
import importlib
import json
import queue
import sys
import threading
import time
from pathlib import Path

import rclpy
from rclpy.qos import qos_profile_sensor_data
from std_srvs.srv import SetBool


def message_class(kind):
    package, name = kind.split("/")
    return getattr(importlib.import_module(f"{package}.msg"), name)


def filled(message, fields):
    for name, value in fields.items():
        if isinstance(value, dict):
            filled(getattr(message, name), value)
        elif name == "results":
            kind = message_class("vision_msgs/ObjectHypothesisWithPose")
            message.results = [filled(kind(), each) for each in value]
        else:
            setattr(message, name, value)
    return message


def plain(value):
    if hasattr(value, "get_fields_and_field_types"):
        return {name: plain(getattr(value, name)) for name in value.get_fields_and_field_types()}
    if isinstance(value, array.array) and value.typecode == "B":
        return value.tobytes().hex()
    if isinstance(value, bytes):
        return value[0]
    return value if isinstance(value, str | int | float) else [plain(each) for each in value]


def tell(topic, message, at=None):
    print(json.dumps({"topic": topic, "at": at or time.monotonic(), **message}), flush=True)


class Peer:
    def __init__(self, rate):
        self.node = rclpy.create_node("peer")
        self.streams, self.subscriptions, self.waiting = {}, {}, []
        self.orders, self.count = queue.SimpleQueue(), 0
        self.node.create_timer(1 / rate, self.tick)

    def tick(self):
        while not self.orders.empty():
            order = self.orders.get()
            getattr(self, order.pop("do"))(**order)
        self.waiting = [attempt for attempt in self.waiting if not attempt()]
        now, self.count = self.node.get_clock().now().nanoseconds, self.count + 1
        for topic, (publisher, messages, late) in self.streams.items():
            message = messages[self.count % len(messages)]
            message.header.stamp.sec, message.header.stamp.nanosec = divmod(now + late, 10**9)
            at = time.monotonic()
            publisher.publish(message)
            tell(topic, {"header": plain(message.header)}, at)

    def stream(self, topic, kind, fields, files=(), late=0):
        """Publish on every tick, with the data of these files in turn, and a stamp this late."""
        messages = [filled(message_class(kind)(), fields) for _ in files or [None]]
        for message, file in zip(messages, files, strict=False):
            message.data = array.array("B", Path(file).read_bytes())
        if topic in self.streams:
            publisher = self.streams[topic][0]
        else:
            publisher = self.node.create_publisher(
                type(messages[0]), topic, qos_profile_sensor_data
            )
        self.streams[topic] = publisher, messages, late

    def stop(self, topic):
        self.node.destroy_publisher(self.streams.pop(topic)[0])

    def listen(self, topic, kind):
        def heard(message):
            at = time.monotonic()
            tell(topic, plain(message), at)

        subscription = self.node.create_subscription(message_class(kind), topic, heard, 100)
        self.subscriptions[topic] = subscription

    def answer(self, topic, on):
        """The least that any node could do: an empty detection message for each image."""
        kind = message_class("vision_msgs/Detection2DArray")
        publisher = self.node.create_publisher(kind, on, 10)
        self.node.create_subscription(
            message_class("sensor_msgs/Image"),
            topic,
            lambda image: publisher.publish(kind(header=image.header)),
            qos_profile_sensor_data,
        )

    def ignore(self, topic):
        self.node.destroy_subscription(self.subscriptions.pop(topic))

    def publish(self, topic, kind, fields):
        """Publish one message, as soon as the topic has a subscriber."""
        publisher = self.node.create_publisher(message_class(kind), topic, 10)
        message = filled(message_class(kind)(), fields)
        self.when(publisher.get_subscription_count, lambda: publisher.publish(message))

    def call(self, topic, data):
        client = self.node.create_client(SetBool, topic)

        def ask():
            answer = client.call_async(SetBool.Request(data=data))
            answer.add_done_callback(lambda _: tell(topic, plain(answer.result())))

        self.when(client.service_is_ready, ask)

    def when(self, ready, act):
        self.waiting.append(lambda: ready() and (act() or True))


def main():
    rclpy.init()
    peer = Peer(float(sys.argv[1]))

    def read():
        for line in sys.stdin:
            peer.orders.put(json.loads(line))

    reader = threading.Thread(target=read, daemon=True)
    reader.start()
    while reader.is_alive():
        rclpy.spin_once(peer.node, timeout_sec=0.1)


main()
