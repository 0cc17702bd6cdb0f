/* libqog: send a recipe to the QoG server, and map the matrix that it builds. */
#ifndef QOG_QOG_H
#define QOG_QOG_H

#include <qog/draft.h>
#include <qog/error.h>
#include <qog/formats.h>
#include <qog/model.h>
#include <qog/plot.h>
#include <qog/recipe.h>
#include <qog/report.h>
#include <qog/server.h>
#include <qog/tour.h>
#include <qog/types.h>
#include <qog/view.h>

#endif
